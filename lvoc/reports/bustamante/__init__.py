"""The reproduction of Bustamante et al.'s (2021) modelling, from the human results in print."""
