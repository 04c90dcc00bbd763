---
join_as_control_plane: false
