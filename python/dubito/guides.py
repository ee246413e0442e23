"""The approximations that variational inference fits.

`sites` is a pattern over the names of latent sites: * stands for any text, ? for one character, and
| separates alternatives. Join several with +, as in `full_rank("mu|tau") + point("decoder*")`.
"""

from dubito._core.guides import *  # noqa: F403
