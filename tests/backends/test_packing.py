import pickle

from raysel.backends import pack
from raysel.backends.pack import Death, Pack, run_pack
from raysel.backends.packing import TRIES, Packer


def families(count, size=4):
    return [[(n, place) for place in range(size)] for n in range(count)]


def pack_sizes(count, seconds_a_unit):
    packer, sizes = Packer(families(count), pack_seconds=0.1), []
    while batch := packer.next(workers=2, idle=1):
        sizes.append(len(batch.families))
        packer.finished(batch, [("ok", None, seconds_a_unit)] * len(batch.units))
    return sizes


def test_cheap_families_travel_together_and_packs_shrink_at_the_end():
    sizes = pack_sizes(200, seconds_a_unit=0.0024)
    assert sum(sizes) == 200
    assert sizes[:3] == [1, 10, 10]
    assert sizes[-3:] == [1, 1, 1]


def test_costly_families_travel_alone():
    assert pack_sizes(20, seconds_a_unit=1) == [1] * 20


def test_families_are_split_for_idle_workers():
    packer = Packer(families(2), pack_seconds=0.1)
    batches = [packer.next(workers=8, idle=idle).units for idle in range(8, 0, -1)]
    assert batches == [[unit] for family in families(2) for unit in family]


def test_what_a_worker_hands_back_goes_out_again():
    packer = Packer(families(1), pack_seconds=0.1)
    assert len(packer.finished(packer.next(1, 1), [("ok", None, 30)])) == 1
    assert packer.next(1, 1).units == families(1)[0][1:]


def test_a_pack_that_runs_long_is_handed_back(monkeypatch, tmp_path):
    clock = [0]
    monkeypatch.setattr(pack, "monotonic", lambda: clock[0])

    def run(unit):
        clock[0] += 6

    monkeypatch.setattr(pack, "prepared", lambda _: run)

    def units_run(sizes):
        with (tmp_path / "trail").open("wb") as trail:
            reply = run_pack(Pack(b"", b"", sizes, None, []), dict, trail.fileno())
        return len(pickle.loads(reply))

    assert units_run([2, 2]) == 2
    assert units_run([26]) == 4


def test_a_unit_that_takes_its_node_along_is_found_without_a_trail():
    packer, statuses, deaths = Packer(families(3), pack_seconds=0.1), {}, 0
    while batch := packer.next(workers=1, idle=1):
        if (1, 2) in batch.units:
            deaths += 1
            arrived = packer.died(batch, Death(None, timeout=False), None)
        else:
            arrived = packer.finished(batch, [("ok", None, 0.001)] * len(batch.units))
        statuses |= {outcome.unit: outcome.status for outcome in arrived}
    assert statuses.pop((1, 2)) == "crashed"
    assert list(statuses.values()) == ["ok"] * 11
    assert deaths == TRIES + 1
