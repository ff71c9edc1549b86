"""The Django app whose admin the `django-*` tasks use."""
