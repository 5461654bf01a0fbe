"""The networks. Each takes uint8 frames [B, T, H, W, 3], and needs only torch, transformers and numpy."""
