"""The kinds of cause that may change the modes, and their words."""

EVEN, SUPPORT, SEIZED, ADDED_MASS, SOFTER, STIFFER = "even", "support", "seized", "added mass", "softer", "stiffer"

WORDS = {
    SUPPORT: "the support at {} has softened, as by scour or a failed bearing",
    SEIZED: "the bearing at {} has seized",
    ADDED_MASS: "mass was added near {}",
    SOFTER: "heat, an even load or an even loss has lowered every frequency",
    STIFFER: "cold or ice has raised every frequency",
}
