"""The console's own pages and actions, by URL name."""

from admin_ui import corrections, dead_letters, job_review, jobs, keys, lookups, operations, tuning
from admin_ui.views import View

ROUTES: dict[str, tuple[str, View]] = {
    "pause": ("providers/<slug:name>/pause/", operations.pause),
    "resume": ("providers/<slug:name>/resume/", operations.resume),
    "flush": ("providers/<slug:name>/flush/", operations.flush),
    "refresh_genres": ("genres/refresh/", operations.refresh_genres),
    "lookups": ("lookups/", lookups.index),
    "music": ("lookups/music/<slug:id>/", lookups.music),
    "lookup": ("lookups/<slug:id>/", lookups.detail),
    "look_up_again": ("lookups/<slug:id>/again/", lookups.look_up_again),
    "pin": ("lookups/<slug:id>/pin/", corrections.pin),
    "mark_absent": ("lookups/<slug:id>/absent/", corrections.mark_absent),
    "corrections": ("corrections/", corrections.index),
    "withdraw": ("corrections/withdraw/", corrections.withdraw),
    "dead_letters": ("dead-letters/", dead_letters.index),
    "dead_letter": ("dead-letters/<int:id>/", dead_letters.detail),
    "replay": ("dead-letters/replay/", dead_letters.replay),
    "discard": ("dead-letters/discard/", dead_letters.discard),
    "jobs": ("jobs/", jobs.index),
    "upload": ("jobs/upload/", jobs.upload),
    "job": ("jobs/<slug:id>/", jobs.detail),
    "download": ("jobs/<slug:id>/results.<slug:format>", jobs.download),
    "cancel": ("jobs/<slug:id>/cancel/", jobs.cancel),
    "retry": ("jobs/<slug:id>/retry/", jobs.retry),
    "accept": ("jobs/<slug:id>/accept/", job_review.accept),
    "accept_and_pin": ("jobs/<slug:id>/pin/", job_review.accept_and_pin),
    "turn_down": ("jobs/<slug:id>/turn-down/", job_review.turn_down),
    "settings": ("settings/", tuning.index),
    "save_settings": ("settings/save/", tuning.save),
    "keys": ("keys/", keys.index),
    "create_key": ("keys/create/", keys.create),
    "revoke_key": ("keys/<int:id>/revoke/", keys.revoke),
}
