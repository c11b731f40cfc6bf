from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm_assets.spectra.read import parse_text
from swarm_assets.spectra.read.forms import Form
from swarm_assets.spectra.read.recording import to_spectra

AXIS = 600.25 + 30 * np.arange(40)
LAYOUTS = {
    "bare": ("", "{:.2f},{:.2f}\n"),
    "renishaw": ("#Wave\t\t#Intensity\r\n", "{:.6f}\t{:g}\r\n"),
    "horiba": ("#Laser=\t532\n#Acquired=\t1{0}.03.2024 10:0{0}\n", "{:.2f}\t{:.0f}\n"),
    "named": ("Run {0}\nRaman shift,cell {0}\n", "{:.2f}, {:.3e}\n"),
    "padded": ("", "{:10.2f} {:10.1f}\n"),
    "decimal commas": ("shift;counts\n", "{:.2f};{:g}\n"),
}


def text_of(layout, number, step=1):
    head, row = LAYOUTS[layout]
    values = np.random.default_rng(number).normal(900, 700, len(AXIS)).round()
    body = "".join(map(row.format, AXIS[::step], values[::step]))
    return head.format(number) + body.replace(".", "," if ";" in row else "."), values


def afresh(text):
    return to_spectra(parse_text(text))


def form_of(layout, step=1):
    text, _ = text_of(layout, 0, step)
    return Form.of(text, afresh(text))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_instrument_s_next_file_is_read_by_the_form_of_the_last(layout, step):
    text, values = text_of(layout, 1, step)
    found = form_of(layout, step).read(text)
    np.testing.assert_array_equal(found.intensities, [values])
    np.testing.assert_equal(asdict(found), asdict(afresh(text)))


def test_another_laser_is_another_form():
    assert form_of("horiba").read(text_of("horiba", 1)[0].replace("\t532", "\t785", 1)) is None


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    layout=st.sampled_from(list(LAYOUTS)),
    place=st.integers(-30, 120),
    length=st.integers(0, 5),
    insert=st.text("019.,;-e \t\n#_", max_size=4),
)
def test_a_form_never_reads_a_changed_file_otherwise_than_afresh(layout, place, length, insert):
    text, _ = text_of(layout, 1)
    place %= len(text)
    text = text[:place] + insert + text[place + length :]
    if found := form_of(layout).read(text):
        np.testing.assert_equal(asdict(found), asdict(afresh(text)))
