"""Every action is a POST, needs a permission and is logged."""

from importlib import import_module
from io import BytesIO

import pytest
from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.test import Client
from django.urls import reverse

from admin_ui.routes import ROUTES
from bridgebeats.jobs.models import Job
from bridgebeats.lookups import corrections
from bridgebeats.lookups.models import Correction, Saga
from bridgebeats.web import keys
from tests.console.helpers import bury, said, text_of
from tests.jobs.helpers import submit, with_near_miss


def url(name, *arguments):
    return reverse(f"admin:{name}", args=arguments)


@pytest.fixture
def world(idle_engine, track):
    """The address of every page, and of every action with a form that makes it succeed. No worker runs."""
    saga = Saga.objects.get(id=idle_engine.start().look_up(track.url("spotify"))["id"])
    reviewed, _ = with_near_miss(idle_engine)
    idle_engine.stop()
    stopped = submit([track.code])
    Job.objects.filter(id=stopped.id).update(status=Job.Status.CANCELLED, closed_at=stopped.created_at)
    corrections.mark_absent(idle_engine.recording(saga.id), "tidal")
    idle_engine.begin(idle_engine.simulator.catalogue.track(2).url("spotify"), lane="bulk")
    job, (key, _), letters = submit([track.code]), keys.create("a bot"), bury(2, saga_id=saga.id)
    upload = BytesIO(track.code.encode())
    upload.name = "codes.txt"
    pages = {
        **{
            name: url(name) for name in ("lookups", "corrections", "dead_letters", "jobs", "settings", "keys")
        },
        "lookup": url("lookup", saga.id),
        "music": url("music", saga.page_id),
        "dead_letter": url("dead_letter", letters[0].id),
        "job": url("job", reviewed.id),
        "download": url("download", job.id, "csv"),
    }
    actions = {
        "pause": (url("pause", "deezer"), {}),
        "resume": (url("resume", "deezer"), {}),
        "flush": (url("flush", "spotify"), {}),
        "refresh_genres": (url("refresh_genres"), {}),
        "pin": (url("pin", saga.id), {"address": "https://www.deezer.com/track/5"}),
        "mark_absent": (url("mark_absent", saga.id), {"provider": "applemusic"}),
        "withdraw": (url("withdraw"), {"correction": Correction.objects.get().id}),
        "look_up_again": (url("look_up_again", saga.id), {}),
        "replay": (url("replay"), {"id": letters[0].id}),
        "discard": (url("discard"), {"id": letters[1].id}),
        "upload": (url("upload"), {"file": upload, "to": "tidal"}),
        "cancel": (url("cancel", job.id), {}),
        "retry": (url("retry", stopped.id), {}),
        **{
            name: (url(name, reviewed.id), {"row": 1, "provider": "deezer"})
            for name in ("accept", "turn_down", "accept_and_pin")
        },
        "save_settings": (url("save_settings"), {"attempts": "7"}),
        "create_key": (url("create_key"), {"name": "another", "scope": "lookup"}),
        "revoke_key": (url("revoke_key", key.id), {}),
    }
    assert {*pages, *actions} == set(ROUTES)
    return pages, actions


def everything(engine):
    tables = {model: list(model._base_manager.values()) for model in apps.get_models() if model._meta.managed}
    return tables, {key: engine.broker.client.dump(key) for key in engine.broker.client.keys("queue:*")}


def holding(name):
    app, codename = ROUTES[name][1].permission.split(".")
    return Permission.objects.filter(content_type__app_label=app, codename=codename)


def test_each_action_needs_only_its_own_permission_and_is_logged_once(world, staff):
    for count, (name, (address, form)) in enumerate(world[1].items(), 1):
        response = staff(permissions=holding(name)).post(address, form)

        assert LogEntry.objects.count() == count, (name, response.status_code, said(response))
        entry = LogEntry.objects.latest("id")
        assert (entry.user_id, entry.change_message) == (response.wsgi_request.user.pk, said(response))


def test_nothing_changes_for_a_viewer_a_stranger_a_get_or_a_missing_token(world, staff, console, idle_engine):
    viewer = staff(permissions=Permission.objects.filter(codename__startswith="view_"))
    tokenless = Client(enforce_csrf_checks=True)
    tokenless.cookies = console.cookies
    before = everything(idle_engine)

    for name, (address, form) in world[1].items():
        assert viewer.post(address, form).status_code == 403, name
        assert Client().post(address, form).url.startswith(url("login")), name
        assert console.get(address).status_code == 405, name
        assert tokenless.post(address, form).status_code == 403, name

    assert everything(idle_engine) == before


def test_a_viewer_sees_the_pages_but_no_button_and_other_staff_see_only_the_front_page(world, staff):
    (pages, actions), viewer, newcomer = world, staff("Viewers"), staff()

    for name, address in pages.items():
        assert newcomer.get(address).status_code == 403, name
    assert viewer.get(pages.pop("keys")).status_code == 403
    assert viewer.get(pages.pop("download")).status_code == 200
    assert "Save changes" not in text_of(viewer.get(pages.pop("settings")))
    for address in (url("index"), *pages.values()):
        response = viewer.get(address)
        assert response.status_code == 200
        assert not [name for name, (action, _) in actions.items() if f'action="{action}"' in response.text]
    assert "Providers" in text_of(newcomer.get(url("index")))
    assert url("lookups") not in newcomer.get(url("index")).text


def test_operators_may_do_everything_but_hand_out_keys(world, staff):
    operator = staff("Operators")

    refused = [name for name, action in world[1].items() if operator.post(*action).status_code == 403]

    assert refused == ["create_key", "revoke_key"]


def test_the_action_log_can_be_read_but_not_changed(console):
    console.post(url("pause", "tidal"))
    entry = LogEntry.objects.get()

    assert "root Tidal Paused Tidal." in text_of(console.get(url("admin_logentry_changelist")))
    assert console.post(url("admin_logentry_delete", entry.id), {"post": "yes"}).status_code == 403
    assert console.post(url("admin_logentry_change", entry.id)).status_code == 403


def test_an_action_returns_only_to_a_page_of_this_site(console):
    assert console.post(url("pause", "tidal"), {"next": "/admin/?window=2h"}).url == "/admin/?window=2h"
    assert console.post(url("pause", "tidal"), {"next": "https://example.invalid/"}).url == "/admin/"


def test_the_unused_task_list_is_hidden(console):
    assert console.get("/admin/django_dramatiq/task/").status_code == 404


@pytest.mark.parametrize("made", ["now", "by an older release"])
def test_the_ready_made_groups_see_the_log(staff, made):
    if made == "now":
        Group.objects.all().delete()
        Permission.objects.filter(content_type__app_label="admin").delete()
        emit_post_migrate_signal(0, False, "default")
    else:
        Permission.objects.get(codename="view_logentry").group_set.clear()
        import_module("admin_ui.migrations.0002_let_groups_see_the_log").grant(
            apps, connection.schema_editor()
        )

    for group in ("Viewers", "Operators"):
        assert staff(group).get(url("admin_logentry_changelist")).status_code == 200


def test_only_a_user_with_no_log_entry_is_deleted(console, staff):
    staff("Operators").post(url("pause", "tidal"))
    busy, idle = LogEntry.objects.get().user, User.objects.create(username="idle")
    both = {"action": "delete_selected", "_selected_action": [busy.pk, idle.pk], "post": "yes"}

    assert "untick Active" in text_of(console.post(url("auth_user_changelist"), both))
    assert "untick Active" in text_of(console.post(url("auth_user_delete", busy.pk), {"post": "yes"}))
    console.post(url("auth_user_delete", idle.pk), {"post": "yes"})

    assert list(User.objects.filter(pk__in=[busy.pk, idle.pk])) == [busy]
