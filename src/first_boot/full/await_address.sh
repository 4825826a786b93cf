# shellcheck disable=SC2154 # The line before this part sets the variable.
# Getting its Elastic IP cuts the instance's connections, and so would fail a download in bootScript.
echo "address=$stable_address" >> waits
cat >> waits << 'END'
metadata=$(printenv AWS_EC2_METADATA_SERVICE_ENDPOINT || echo http://169.254.169.254)
ask() { curl -fsm 2 --noproxy '*' "$@"; }
until token=$(ask -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' "$metadata/latest/api/token") &&
  [ "$(ask -H "X-aws-ec2-metadata-token: $token" "$metadata/latest/meta-data/public-ipv4")" = "$address" ]; do
  if ((SECONDS > 300)); then echo "The box has not got the address $address, and bootScript waits no longer"; break; fi
  sleep 2
done
END
