# shellcheck disable=SC2154 # The lines that `sync` sends before these set the variables.

# Prints authorized_keys with the attendee's own lines as they are, and ours as they should be.
new_keys() {
  grep -avF -f <(printf '%s\n' "$installed" "$blobs" | grep .) "$1" || [ $? = 1 ]
  [ -z "$keys" ] || printf '%s\n' "$keys"
}

set_password() {
  echo "ubuntu:$1" | chpasswd --encrypted
  # Browsers that logged in with the old one are logged out. The restart cuts their connections, and ends no job.
  if [ -d /run/upbox/caddy/sessions ]; then
    find /run/upbox/caddy/sessions -type f -delete
    systemctl try-restart upbox-terminal
  fi
}

# The arguments go over a pipe, as sudo logs its own.
as_root() {
  { echo 'umask 022'; declare -f save_trainer_keys prepare_system set_password; printf '%q ' "$@"; } | sudo -n bash -e
}

has_trainer_file() { [ -e /etc/ssh/upbox_keys ]; }
has_trainer_keys() { ! has_trainer_file || [ "$(< /etc/ssh/upbox_keys)" = "$1" ]; }
put_trainer_keys() { has_trainer_keys "$1" || as_root save_trainer_keys "$1"; }

install_keys() {
  mkdir -p .ssh
  [ -e .ssh/authorized_keys ] || : > .ssh/authorized_keys
  authorized=$(readlink -f .ssh/authorized_keys)
  installed=$first_blobs
  [ ! -e .upbox/keys ] || installed+=$'\n'$(< .upbox/keys)
  new_keys "$authorized" > "$authorized.new"
  if cmp -s "$authorized" "$authorized.new" && has_trainer_keys "$trainer_keys"; then
    rm "$authorized.new"
  else
    cp -p "$authorized" "$authorized.old"
    ! has_trainer_file || old_trainer_keys=$(< /etc/ssh/upbox_keys)
    # Whatever ends this shell before the trainer has logged in again puts the old keys back.
    trap 'mv -f "$authorized.old" "$authorized"; put_trainer_keys "$old_trainer_keys"' EXIT
    mv -f "$authorized.new" "$authorized"
    put_trainer_keys "$trainer_keys"
    printf '\nupbox: check\n'
    read -r -t 120 answer
    [ "$answer" = keep ] || exit
  fi
  # The next run revokes whichever of these have left the spec.
  printf '%s\n' "$blobs" > .upbox/keys.new
  mv -f .upbox/keys.new .upbox/keys
  trap - EXIT
  rm -f "$authorized.old"
}

# Upstream's script puts its exports at the end of these files, where they would win over ours.
drop_first_exports() {
  local file text kept line
  for file in .bashrc .zshrc; do
    [ -f $file ] || continue
    file=$(readlink -f $file)
    text=$'\n'$(< "$file")$'\n'
    kept=$text
    for line in "${first_exports[@]}"; do kept=${kept//$'\n'"$line"$'\n'/$'\n'}; done
    [ "$kept" != "$text" ] || continue
    printf %s "${kept#$'\n'}" > "$file.new"
    chmod --reference="$file" "$file.new"
    mv -f "$file.new" "$file"
  done
}

set -e
umask 077
PATH=/usr/sbin:/usr/bin:/bin
cd
mkdir -p .upbox
exec 9> .upbox/lock
flock -w 30 9 || { echo 'another sync is at work there' >&2; exit 1; }
[ -z "$password_hash" ] || as_root set_password "$password_hash"
install_keys
save_variables "$exports"
drop_first_exports
# Upstream's script, which may not change by a byte, leaves this undone.
if ! has_trainer_file && sudo -n true 2> /dev/null; then
  as_root prepare_system
  as_root systemctl try-reload-or-restart ssh
  as_root save_trainer_keys "$trainer_keys"
  # sshd lets nobody in for a moment after that.
  sleep 1
fi
# A bootScript that waits for the variables goes on when it sees this.
cat /proc/sys/kernel/random/boot_id > .upbox/synced
# An export further down those files is someone's own, and so stays, although it wins.
! grep -qsE "^\s*export ($names)=" .bashrc .zshrc || printf '\nupbox: overridden\n'
