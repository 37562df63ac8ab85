"""The parts of the analysis that can be left out, with the patterns of their files' names."""

SLOW_SECTIONS = {
    "diffusion": ("diffusion*", "figure6.*", "predictive_checks.*"),
    "group-fit": ("group_fit*", "figure7.*"),
    "participant-fits": ("participant_fits.*", "model_*", "*_parameters.*", "latent_*"),
    "population": ("population*",),
}
