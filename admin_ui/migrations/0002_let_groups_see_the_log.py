from typing import Any

from django.db import migrations


def grant(apps: Any, schema_editor: Any) -> None:
    """The ready-made groups were made before this permission was, and so never got it."""
    using = schema_editor.connection.alias
    permissions = apps.get_model("auth", "Permission").objects.using(using).filter(codename="view_logentry")
    for group in (
        apps.get_model("auth", "Group").objects.using(using).filter(name__in=["Viewers", "Operators"])
    ):
        group.permissions.add(*permissions)


class Migration(migrations.Migration):
    dependencies = [("admin_ui", "0001_initial"), ("auth", "0012_alter_user_first_name_max_length")]

    operations = [migrations.RunPython(grant, migrations.RunPython.noop)]
