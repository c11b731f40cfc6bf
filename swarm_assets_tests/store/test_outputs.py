import json

from swarm_assets.store.outputs import own_files, place_files


def contents(place):
    return {path.name: path.read_bytes() for path in place.glob("[!.]*")}


def test_only_files_that_are_as_we_wrote_them_are_replaced_or_removed(tmp_path):
    place_files(tmp_path, dict.fromkeys(["a.svg", "b.svg", "c.svg", "d.svg"], b"old"))
    for name in ("b.svg", "d.svg", "e.svg", "notes.txt"):
        (tmp_path / name).write_bytes(b"hers")
    assert own_files(tmp_path) == ["a.svg", "c.svg"]
    new = dict.fromkeys(["a.svg", "b.svg", "e.svg"], b"new")
    hers = dict.fromkeys(["b (kept).svg", "d.svg", "e (kept).svg", "notes.txt"], b"hers")
    place_files(tmp_path, new)
    assert contents(tmp_path) == new | hers
    place_files(tmp_path, {})
    assert contents(tmp_path) == hers
    assert len(list(tmp_path.iterdir())) == len(hers)


def test_files_that_the_first_release_listed_are_ours(tmp_path):
    (tmp_path / ".written.json").write_text(json.dumps(["a.svg", "b.svg", "lost.svg"]))
    for name in ("a.svg", "b.svg"):
        (tmp_path / name).write_bytes(b"old")
    place_files(tmp_path, {"a.svg": b"new"})
    assert contents(tmp_path) == {"a.svg": b"new"}
