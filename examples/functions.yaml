# Points `crossplane render` at a running `function-upbox --insecure`.
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-upbox
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: localhost:9443
spec:
  # Never pulled, with the Development runtime.
  package: registry.example.org/acme/function-upbox:v0.2.0
