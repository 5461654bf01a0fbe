"""The label sets and view weights of the two papers."""

AI_CITY_LABELS = (
    "normal",
    "drinking",
    "phone_call_right",
    "phone_call_left",
    "eating",
    "texting_right",
    "texting_left",
    "reaching_behind",
    "adjusting_panel",
    "picking_up_driver_floor",
    "picking_up_passenger_floor",
    "talking_to_passenger",
    "talking_to_backseat",
    "yawning",
    "hand_on_head",
    "singing_or_dancing",
)
AI_CITY_2022_LABELS = (*AI_CITY_LABELS[:7], "grooming", *AI_CITY_LABELS[7:15], *2 * AI_CITY_LABELS[15:])
"""2022 has a class for hair and make-up, and tells singing from dancing, which 2024 and Cabinscope do not."""

DRIVING_ACTIVITIES = ("driving", "road_checking")
NON_DRIVING_ACTIVITIES = ("reading_news", "watching_videos", "playing_games", "answering_questionnaires")

SIMULATED_DRIVER = "simulated-"
"""How the id of each of the simulator's drivers begins."""

_STRENGTHS = {
    "dash": ("drinking", "phone_call_right", "eating", "yawning"),
    "rear": ("phone_call_right", "phone_call_left", "reaching_behind", "hand_on_head"),
    "right": ("texting_right", "texting_left", "adjusting_panel", "picking_up_passenger_floor"),
}
PAPER_VIEW_WEIGHTS = {view: dict.fromkeys(labels, 2.0) for view, labels in _STRENGTHS.items()}
"""Sections 3.2 and 4.4 of the multi-view paper name the classes at which each view is best, but no numbers."""
