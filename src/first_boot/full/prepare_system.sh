# Gives the keys in $1 a file that is root's, so that no slip in the attendee's home locks the trainer out.
save_trainer_keys() {
  printf '%s\n' "$1" | install -Dm 644 /dev/stdin /etc/ssh/upbox_keys
}

# The settings that every box gets. It runs as root.
prepare_system() {
  local it
  # A timer that a box has slept through would hold dpkg's lock in the first hour of the class.
  for it in /etc/systemd/system/apt-daily{,-upgrade}.timer.d; do
    printf '[Timer]\nPersistent=false\n' | install -Dm 644 /dev/stdin "$it/upbox.conf"
  done
  printf 'Match User ubuntu\nAuthorizedKeysFile .ssh/authorized_keys .ssh/authorized_keys2 /etc/ssh/upbox_keys\n' |
    install -Dm 644 /dev/stdin /etc/ssh/sshd_config.d/09-upbox-keys.conf
}
