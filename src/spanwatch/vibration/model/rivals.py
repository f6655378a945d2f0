"""The kinds of cause that may change the modes, and their words."""

SUPPORT, SEIZED, WEATHER = "support", "seized", "weather"
ADDED_MASS, SPREAD_MASS = "added mass", "spread mass"
RIVAL = 0.02  # the chance of each kind that is no loss in a suspect

WORDS = {
    SUPPORT: "the support at {} has softened, as by scour or a failed bearing",
    SEIZED: "the bearing at {} has seized",
    ADDED_MASS: "mass was added near {}",
    SPREAD_MASS: "mass was added from about {}",
    WEATHER: "the weather, or an even load or loss, has moved every frequency",
}
