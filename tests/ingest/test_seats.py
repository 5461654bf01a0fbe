import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.views import Side
from cabinscope_ingest.face_detector import Face
from cabinscope_ingest.seats import Seats


def face(x, width, score=0.85):
    return Face(x, 0.2, width, 0, score)


DRIVER, PASSENGER, BEHIND = face(0.65, 0.16), face(0.2, 0.12), face(0.4, 0.06)
LEFT, RIGHT = face(0.25, 0.13), face(0.75, 0.14)


def after(*looks, side=None):
    seats = Seats(side)
    for faces in looks:
        seats.update(faces)
    return seats


def test_the_driver_is_the_face_that_the_camera_is_aimed_at():
    seats = after([PASSENGER, BEHIND, DRIVER])
    assert (seats.driver.face, seats.passengers) == (DRIVER, [PASSENGER, BEHIND])


@pytest.mark.parametrize("others", [[], [PASSENGER], [BEHIND]])
def test_the_seat_is_held_while_the_driver_is_turned_away(others):
    assert after(*[[DRIVER, *others]] * 3, *[others] * 100).driver.face == DRIVER


def test_a_passenger_does_not_take_over_from_a_driver_who_has_left():
    assert after(*[[DRIVER, PASSENGER]] * 3, *[[PASSENGER]] * 2000).driver.face == DRIVER


def test_a_passenger_who_is_first_seen_as_the_driver_turns_away_is_not_the_driver():
    assert after(*[[DRIVER]] * 3, *[[PASSENGER]] * 20).driver.face == DRIVER


def test_a_passenger_who_leans_towards_the_camera_is_still_a_passenger():
    leaning = [[face(0.3, 0.16)], *[[face(0.35, 0.22)]] * 5]
    assert after(*[[DRIVER, PASSENGER]] * 40, *leaning).driver.face == DRIVER


def test_a_driver_who_leans_to_the_edge_is_still_the_driver():
    assert after(*[[face(0.25, 0.12)]] * 40, *[[face(0.1, 0.12)]] * 5).driver.face.x < 0.12


def test_a_face_at_the_very_edge_is_not_the_driver_even_when_it_is_the_only_one():
    seats = after(*[[edge := face(0.08, 0.1)]] * 3)
    assert (seats.driver, seats.passengers) == (None, [edge])


def test_two_equal_front_seats_are_ambiguous_and_stay_so_when_one_turns_away():
    for seats in (
        after([LEFT, RIGHT]),
        after(*[[LEFT, RIGHT]] * 3, *[[LEFT]] * 30),
        after(*[[LEFT]] * 3, *[[RIGHT]] * 3),
    ):
        assert (seats.driver, seats.is_ambiguous) == (None, True)


@pytest.mark.parametrize(("side", "driver"), [(Side.LEFT, LEFT), (Side.RIGHT, RIGHT)])
def test_the_setting_decides_between_the_front_seats(side, driver):
    assert after([LEFT, BEHIND, RIGHT], side=side).driver.face == driver


def test_with_the_setting_a_lone_passenger_is_not_the_driver():
    assert after(*[[LEFT]] * 9, side=Side.RIGHT).driver is None


def test_a_driver_who_leans_far_or_whose_camera_moves_is_followed():
    assert after(*[[DRIVER]] * 9, [moved := face(0.4, 0.15)]).driver.face == moved


def test_one_false_detection_does_not_move_the_seat():
    assert after(*[[DRIVER]] * 3, [face(0.4, 0.16, score=0.65)]).driver.face == DRIVER


def test_faint_sightings_add_up():
    faint = face(0.5, 0.1, score=0.52)
    assert (after([faint]).driver, after([faint], [faint]).driver.face) == (None, faint)


def test_jitter_is_damped():
    assert after(*[[DRIVER]] * 3, [DRIVER._replace(x=0.67)]).driver.face.x == pytest.approx(0.66)


@given(st.lists(st.lists(st.sampled_from([LEFT, RIGHT, BEHIND]), unique=True), max_size=40), st.sampled_from(Side))
def test_whoever_is_seen_when_the_far_front_seat_is_never_the_drivers(looks, side):
    driver = after(*looks, side=side).driver
    assert driver is None or driver.face.x != (RIGHT if side is Side.LEFT else LEFT).x
