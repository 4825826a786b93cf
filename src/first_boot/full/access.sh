# shellcheck disable=SC2154 # The script's first lines set these variables.
cd /home/ubuntu || exit
# `sync` can log in with EC2's own key before this runs, and its variables are then the newer. A note
# from another boot came with the image.
if [ "$(cat .upbox/synced 2> /dev/null)" != "$(cat /proc/sys/kernel/random/boot_id)" ]; then
  rm -f .upbox/synced
  save_variables "$exports"
  save_trainer_keys "$keys"
fi
prepare_system
mkdir -p .ssh
[ -z "$keys" ] || printf '%s\n' "$keys" >> .ssh/authorized_keys
chown -R --reference=. .upbox .bashrc .zshenv .ssh
chmod -R go-rwx .ssh
