# shellcheck disable=SC2154 # `check` sets the variables before these lines.
PATH=/usr/sbin:/usr/bin:/bin
state=/var/lib/upbox
# Each line of the input, as a fact with this name.
say() { sed "s/^/upbox $1 /"; }
as_root() { sudo -n "$@" 2> /dev/null || "$@" 2> /dev/null; }
is_booting() { [[ $(systemctl is-system-running 2> /dev/null) =~ ^(initializing|starting)$ ]]; }

if [ -e $state/boot-script-ended ]; then
  status=$(< $state/boot-script-ended)
  # A box that version 0.1 built has it only in the message of the day.
  [ "$status" ] || status=$(sed -n 's/.*bootScript failed with status \([0-9]*\).*/\1/p' /etc/motd 2> /dev/null)
  echo "${status:-0}"
elif grep -qs synced $state/waits && [ ! -e .upbox/synced ]; then
  echo awaits-sync
elif is_booting || [ "$(systemctl is-active upbox-boot-script 2> /dev/null)" = activating ]; then
  echo running
elif [ -e $state/boot-script ]; then
  echo cut-off
else
  echo none
fi | say setup
tail -n 5 /var/log/upbox-boot-script.log 2> /dev/null | cut -c -300 | say setup-log

# Tells of the service upbox-$1, which is up if curl, with the other arguments, gets a page or the login form.
ask() {
  local unit=upbox-$1
  if [[ $(curl -skm 20 --noproxy '*' -o /dev/null -w '%{http_code}' "${@:2}") =~ ^(200|302|401)$ ]]; then
    echo up
  # systemd calls the pause between two attempts activating.
  elif is_booting || [[ $(systemctl is-active "$unit") = activ* && $(systemctl show --value -p NRestarts "$unit") -lt 3 ]]; then
    echo starting
  else
    echo down
  fi | say "$1"
  # By the unit's own processes, as systemd's lines would crowd out the cause.
  as_root journalctl -q -n 5 -o cat "_SYSTEMD_UNIT=$unit.service" | cut -c -300 | say "$1-log"
}
if [ "$has_terminal" = true ]; then
  ask terminal https://127.0.0.1/
  [ ! -e $state/web/editor-release ] || ask editor --unix-socket /run/upbox/ubuntu/editor.sock http://localhost/
fi

df --output=pcent,avail -BM / | tail -n 1 | tr -d %M | say disk

# The trainers' logins do not count, nor does this one.
read -r _ port _ <<< "$SSH_CLIENT"
as_root journalctl -q -r -o short-unix -t sshd -t sshd-session | grep -a 'Accepted .* for ubuntu from' |
  grep -m 1 -avF -e "port $port " -f <(ssh-keygen -lf - <<< "$trainer_keys" 2> /dev/null | cut -d ' ' -f 2) |
  cut -d . -f 1 | say login
