# Django's own admin, over a small help desk. Its one account is admin, with the password help-desk.
install: {pip: django==5.2.7}
url: http://127.0.0.1:{port}/admin/
serve: [python, django_site.py, "{port}", "{scratch}"]
reset: ["{python}", -S, restore_database.py, "{scratch}/seed.db", "{scratch}/site.db"]
