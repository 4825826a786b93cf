# shellcheck disable=SC2154 # The script's first lines set the variable.
echo "ubuntu:$password_hash" | chpasswd --encrypted
{
  # An agent with six keys would otherwise never reach the prompt.
  echo 'MaxAuthTries 30'
  # OpenSSH 9.8 and later blocks an address after a few typos, and a classroom shares one address.
  if /usr/sbin/sshd -G 2> /dev/null | grep -q ^persourcepenalties; then echo 'PerSourcePenalties no'; fi
  # For this user only, so that an account that a lab adds with a weak password stays shut.
  printf '%s\n' 'Match User ubuntu' 'PasswordAuthentication yes'
} > /run/upbox-sshd.conf
# sshd takes the first value that it reads, and the image's own file starts with 60.
install -m 644 /run/upbox-sshd.conf /etc/ssh/sshd_config.d/10-upbox.conf
