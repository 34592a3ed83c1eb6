import pytest

from bridgebeats.runtime import tunables
from bridgebeats.runtime.models import Setting
from bridgebeats.runtime.tunables import Tunable, overrides


def test_the_environment_gives_the_default_and_a_row_overrides_it(idle_engine, settings):
    settings.ENVIRONMENT = {"BRIDGEBEATS_EXAMPLE": "12"}
    example = Tunable("BRIDGEBEATS_EXAMPLE", 8, "", least=2)
    assert example.value == 12

    Setting.objects.create(key="example", value="3")  # as another process would
    overrides.forget()

    assert example.value == 3


@pytest.mark.parametrize("text", ["1", "0", "-4", "soon", "2.5", "nan"])
def test_an_environment_value_out_of_range_warns_and_falls_back(settings, caplog, text):
    settings.ENVIRONMENT = {"BRIDGEBEATS_EXAMPLE": text}

    assert Tunable("BRIDGEBEATS_EXAMPLE", 8, "", least=2).default == 8
    assert "Using 8 for BRIDGEBEATS_EXAMPLE" in caplog.text


@pytest.mark.parametrize(
    ("key", "text", "reason"),
    [
        ("aging_interval", "1", "greater than or equal to 2"),
        ("cooldown_seconds", "0", "greater than"),
        ("cooldown_seconds", "nan", "should be"),
        ("spotify_track_id_batch_size", "51", "less than or equal to 50"),
        ("bulk_linger_seconds", "172800", "must be below the saga expiry"),
        ("saga_expiry_seconds", "86400", "must be below the saga expiry"),
        ("nonsense", "1", "no setting named nonsense"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason(idle_engine, key, text, reason):
    before = list(Setting.objects.values())

    with pytest.raises(ValueError, match=reason):
        tunables.change({key: text})

    assert list(Setting.objects.values()) == before


def test_a_provider_can_have_its_own_bulk_gate(idle_engine):
    idle_engine.tune(bulk_gate_size=9, tidal_bulk_gate_size=0)

    assert [idle_engine.queue(name).limits.gate_size for name in ("deezer", "tidal")] == [9, 0]
