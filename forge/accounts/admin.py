from typing import Any

from allauth.account.models import EmailAddress
from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group
from django.http import HttpRequest

from forge.accounts.actions import create_organization, create_user
from forge.accounts.models import Membership, Organization, Owner, Token, User
from forge.admin_site import ActionAdmin, ReadOnlyAdmin

admin.site.unregister([Group, EmailAddress])


@admin.register(Owner)
class OwnerAdmin(ReadOnlyAdmin[Owner]):
    list_display = ["login", "kind", "created_at"]
    search_fields = ["login"]
    ordering = ["login"]


class NewUserForm(forms.Form):
    login = forms.CharField()
    email = forms.EmailField(label="E-mail address")
    password = forms.CharField(strip=False, widget=forms.PasswordInput)
    is_admin = forms.BooleanField(label="Administrator", required=False)


class UserForm(forms.ModelForm[User]):
    def clean(self) -> None:
        stays = self.cleaned_data["is_admin"] and self.cleaned_data["is_active"]
        others = User.objects.filter(is_admin=True, is_active=True).exclude(pk=self.instance.pk)
        if not stays and not others.exists():
            raise forms.ValidationError("The site needs at least one active administrator.")


@admin.register(User)
class UserAdmin(ActionAdmin[User]):
    list_display = ["login", "email", "is_admin", "is_active", "last_login"]
    list_filter = ["is_admin", "is_active"]
    search_fields = ["login", "email", "name"]
    ordering = ["login"]
    form = UserForm
    fields = [
        "login",
        "email",
        "name",
        "is_admin",
        "is_active",
        "has_priority",
        "created_at",
        "last_login",
    ]
    readonly_fields = ["login", "email", "created_at", "last_login"]
    creation_form = NewUserForm

    def create(self, request: HttpRequest, **values: Any) -> User:
        return create_user(**values)


class NewOrganizationForm(forms.Form):
    login = forms.CharField()
    name = forms.CharField(label="Display name", max_length=255, required=False)
    owner = forms.ModelChoiceField(User.objects.filter(is_active=True).order_by("login"))


class MembershipInline(admin.TabularInline[Membership, Organization]):
    model = Membership
    fk_name = "organization"
    autocomplete_fields = ["user"]
    extra = 1


@admin.register(Organization)
class OrganizationAdmin(ActionAdmin[Organization]):
    list_display = ["login", "name", "created_at"]
    search_fields = ["login", "name"]
    ordering = ["login"]
    fields = ["login", "name", "created_at"]
    readonly_fields = ["login", "created_at"]
    inlines = [MembershipInline]
    creation_form = NewOrganizationForm

    def create(self, request: HttpRequest, **values: Any) -> Organization:
        return create_organization(**values)


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin[Token]):
    """Deleting a token revokes it. Only its user, or `forge token create`, makes one."""

    list_display = ["name", "user", "scopes", "expires_at", "last_used_at"]
    list_select_related = ["user"]
    search_fields = ["name", "user__login"]

    def has_delete_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return True
