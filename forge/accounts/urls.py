from allauth.account import views as allauth
from django.urls import path

from forge.accounts import views

urlpatterns = [
    path("login", allauth.login, name="account_login"),
    path("logout", allauth.logout, name="account_logout"),
    path("account/inactive", allauth.account_inactive, name="account_inactive"),
    path("signup", allauth.signup, name="account_signup"),
    path("setup", views.setup, name="setup"),
]
