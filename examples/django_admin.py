"""Serves Django's own admin on loopback, with made-up accounts and no login: `python django_admin.py PORT FOLDER`."""

import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from wsgiref.simple_server import make_server

import django
from django.conf import settings
from django.contrib import admin
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest, HttpResponse
from django.urls import path

View = Callable[[HttpRequest], HttpResponse]
_PARTS = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")


def as_administrator(view: View) -> View:
    def logged_in(request: HttpRequest) -> HttpResponse:
        request.user = User.objects.get(username="admin")
        return view(request)

    return logged_in


settings.configure(
    SECRET_KEY=secrets.token_hex(),
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    INSTALLED_APPS=[f"django.contrib.{part}" for part in _PARTS],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware", f"{__name__}.as_administrator"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(sys.argv[2], "admin.db")}},
)
django.setup()
from django.contrib.auth.models import Group, User  # noqa: E402 (models need the settings)

urlpatterns = [path("admin/", admin.site.urls)]
call_command("migrate", verbosity=0, skip_checks=True)
User.objects.create_superuser("admin")
for team in ("billing", "support", "sales", "design", "security"):
    User.objects.create(username=f"{team}-lead").groups.add(Group.objects.create(name=team))
make_server("127.0.0.1", int(sys.argv[1]), StaticFilesHandler(get_wsgi_application())).serve_forever()
