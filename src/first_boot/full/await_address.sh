# shellcheck disable=SC2154 # The script's first lines set the variable.
# Getting its Elastic IP cuts the instance's connections, and so would fail a download in bootScript.
echo "address=$stable_address" >> waits
cat >> waits << 'END'
until [ "$(public_ip)" = "$address" ]; do
  if ((SECONDS > 300)); then echo "The box has not got the address $address, and bootScript waits no longer"; break; fi
  sleep 2
done
END
