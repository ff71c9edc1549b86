"""Serves Django's admin on loopback, with made-up tickets: `python django_site.py PORT FOLDER`."""

import secrets
import shutil
import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command

PORT, FOLDER = sys.argv[1], Path(sys.argv[2])
PARTS = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
PROCESSORS = ["django.template.context_processors.request"] + [
    f"django.contrib.{part}.context_processors.{part}" for part in ("auth", "messages")
]

sys.dont_write_bytecode = True
(FOLDER / "site.db").unlink(missing_ok=True)
settings.configure(
    DEBUG=True,
    SECRET_KEY=secrets.token_hex(),
    ROOT_URLCONF="helpdesk.admin",
    STATIC_URL="/static/",
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    # The usual hasher takes a third of a second on purpose, and this account guards nothing.
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[*(f"django.contrib.{part}" for part in PARTS), "helpdesk"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": FOLDER / "site.db"}},
)
django.setup()
call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)

from django.contrib.auth.models import User  # noqa: E402 (models need the settings)
from helpdesk.models import Team, Ticket  # noqa: E402

User.objects.create_superuser("admin", password="help-desk")
teams = [Team.objects.create(name=name) for name in ("Billing", "Design", "Facilities", "Network", "Security")]
things = [(thing, fault) for thing in ("Laptop", "Router", "Badge", "Invoice") for fault in ("lost", "late", "broken")]
for number, (thing, fault) in enumerate(things):
    priority = Ticket.PRIORITIES[number % 3]
    Ticket.objects.create(title=f"{thing} {fault}", priority=priority, urgent=not number % 4, team=teams[number % 5])
shutil.copy(FOLDER / "site.db", FOLDER / "seed.db")
call_command("runserver", f"127.0.0.1:{PORT}", use_reloader=False, skip_checks=True)
