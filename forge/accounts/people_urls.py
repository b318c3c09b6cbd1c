from django.urls import path

from forge.accounts import token_views

urlpatterns = [
    path("settings/tokens", token_views.tokens, name="tokens"),
    path("settings/tokens/<int:token_id>/revoke", token_views.revoke, name="revoke_token"),
]
