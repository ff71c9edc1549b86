from django.contrib import admin
from django.urls import path

from helpdesk.models import Team, Ticket

admin.site.register(Team, search_fields=["name"], ordering=["name"])
admin.site.register(
    Ticket,
    list_display=["title", "priority", "urgent", "team"],
    list_filter=["priority", "urgent"],
    search_fields=["title"],
    autocomplete_fields=["team"],
)
urlpatterns = [path("admin/", admin.site.urls)]
