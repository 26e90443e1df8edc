//! Pages that open offline, and their plots.
