from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "scalewright_site"

    def ready(self) -> None:
        # Not in __init__.py, where Celery would slow down every run of the command.
        import scalewright_site.celery  # noqa: F401
