"""The search for a facial set, and its proof.

- The proof is in integers, and is all that must be trusted: `proof`, on the junction tree. For small tables,
  `definition` is a second proof that shares nothing with it.
- The search for its witnesses starts from `points` and `face_search`, whose `rounds` are steered by `guides` and
  `pools`, and decided by `witnesses`, `programme` and `lifting`.
"""
