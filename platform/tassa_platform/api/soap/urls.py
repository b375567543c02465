"""The routes under /soap/. A POST cannot be redirected, so a slash at the end is taken too."""

from django.urls import re_path

from tassa_platform.api.soap import proxy_invoke, runs, simulate

app_name = "soap"
urlpatterns = [
    re_path(r"^simulate/?$", simulate.view, name="simulate"),
    re_path(r"^proxy-invoke/?$", proxy_invoke.with_key, name="proxy-invoke"),
    re_path(r"^proxy-invoke/(?P<token>\w+)$", proxy_invoke.with_credential, name="variant-proxy"),
    re_path(r"^runs/?$", runs.view, name="runs"),
]
