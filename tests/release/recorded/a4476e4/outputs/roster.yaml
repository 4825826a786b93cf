users:
  user-06:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDmzFZZJu6TiNbZGevPIPVn//ApL1s5x33+g2M+iSGM5 user-06@example.org
  user-07:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILopsZn3LU0JgokzMOgEsClPaDLGw24eNmdCUr4iumcd user-07@example.org
  user-08:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPjZ69zXuwgVCbWPcVl4mNCXLhf+OrLuYFHq5HV/YpkC eddsa-key-20260106
