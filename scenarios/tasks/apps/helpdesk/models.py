from django.db import models


class Team(models.Model):
    name = models.CharField(max_length=50)

    def __str__(self) -> str:
        return str(self.name)


class Ticket(models.Model):
    PRIORITIES = ("Low", "Normal", "High")

    title = models.CharField(max_length=100)
    priority = models.CharField(max_length=10, choices=[(each, each) for each in PRIORITIES], default="Normal")
    urgent = models.BooleanField(default=False)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True)

    def __str__(self) -> str:
        return str(self.title)
