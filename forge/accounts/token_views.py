from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from forge.accounts.callers import caller_of
from forge.accounts.forms import TokenForm
from forge.accounts.tokens import create_token, revoke_token


@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user = caller_of(request).require()
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        # The secret is in this answer alone: a redirect would have to store it somewhere.
        form, secret = TokenForm(), create_token(user, **form.cleaned_data)
    context = {"form": form, "secret": secret, "tokens": user.tokens.order_by("-id")}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(caller_of(request).require().tokens, pk=token_id)
    revoke_token(token)
    messages.success(request, f"The token “{token.name}” is revoked.")
    return redirect("tokens")
