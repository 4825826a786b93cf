apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-upbox
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Composes an EC2 lab box for each attendee of a workshop.
spec:
  crossplane:
    # v1.18 lets a function say that a composite is not ready. Before v1.18.3 it leaks composed resources.
    version: ">=v1.18.3-0"
