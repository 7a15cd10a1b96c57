"""From text to tokens. Training and queries cut alike."""
