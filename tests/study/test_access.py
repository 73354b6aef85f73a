"""What a link lets its holder know of the library."""

from dataclasses import replace

import pytest

from builders import tones
from codecurve.access.sharing import EDIT, VIEW, Access, Keys
from codecurve.basics.errors import CodecurveError
from codecurve.study import editing
from codecurve.study.library import Library


@pytest.fixture
def owner():
    library = Library()
    for name in "ours", "secret", "secret-trashed":
        library.create(replace(tones(), name=name))
    library.delete("secret-trashed")
    return library


def refusal(action, *args):
    with pytest.raises(CodecurveError) as refused:
        action(*args)
    return str(refused.value)


@pytest.mark.parametrize("role", [VIEW, EDIT])
def test_another_study_is_as_one_that_does_not_exist(owner, role, tmp_path):
    guest = Library(access=Access(links=(("ours", role),)))
    owner.back_up("ours", backup := tmp_path / "backup.duckdb")
    assert (guest.names(), guest.trash()) == (["ours"], [])
    attempts = [
        guest.open,
        guest.delete,
        guest.recover,
        lambda name: guest.query(name, "SELECT 1"),
        lambda name: guest.edit(name, lambda study: editing.rename_code(study, "Cost", "Price")),
        lambda name: guest.add(name, lambda study: replace(tones(), name=name)),
        lambda name: guest.back_up(name, tmp_path / "other.duckdb"),
        lambda name: guest.restore(backup, name),
        lambda name: guest.rename("ours", name),
        lambda name: guest.freeze("ours", name),
    ]
    for attempt in attempts:
        assert refusal(attempt, "secret").replace('"secret"', '"absent"') == refusal(attempt, "absent")
    assert owner.names() == ["ours", "secret"]


def test_the_public_sees_a_frozen_copy_and_not_even_the_name_of_its_original(owner):
    owner.freeze("secret", "paper")
    (owner.home / "studies" / "secret-damaged.duckdb").write_bytes(b"not a study")
    public = Library(access=Access(frozen=True))
    assert public.names() == ["paper"]
    assert "secret" not in str(public.open("paper").record["log"].to_pylist())


def test_a_link_goes_with_its_study_and_never_to_another_of_the_same_name(owner, tmp_path):
    keys = Keys(owner.home)
    key = keys.secret(VIEW, "ours")
    owner.rename("ours", "renamed")
    owner.rename("secret", "ours")
    assert keys.access([key]).links == (("renamed", VIEW),)

    owner.back_up("ours", backup := tmp_path / "backup.duckdb")
    owner.restore(backup, "renamed")
    assert not keys.access([key])

    key = keys.secret(VIEW, "renamed")
    (owner.home / "studies" / "renamed.duckdb").unlink()
    owner.create(replace(tones(), name="renamed"))
    assert not keys.access([key])


def test_a_viewer_gets_no_backup_that_holds_a_coders_former_name(owner):
    viewer = Library(access=Access(VIEW))
    assert viewer.can_back_up("ours")
    owner.edit("ours", lambda study: editing.rename_coder(study, "a", "Coder 1"))
    assert (viewer.can_back_up("ours"), owner.can_back_up("ours")) == (False, True)
