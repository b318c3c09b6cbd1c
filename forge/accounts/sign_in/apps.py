from django.apps import AppConfig


class SignInConfig(AppConfig):
    name = "forge.accounts.sign_in"
    verbose_name = "Signing in"
