# Merge these keys into Argo CD's own ConfigMap. Each names one kind, and so wins over a pattern such as
# the `*.upbound.io/*` of Crossplane's guide; between two patterns, Argo CD picks either.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  labels:
    app.kubernetes.io/part-of: argocd
data:
  resource.customizations.health.aws.platform.upbound.io_UpboxSet: &check |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local function health(status, condition)
      return { status = status, message = condition.message or condition.reason }
    end
    local function is(name, status)
      return conditions[name] ~= nil and conditions[name].status == status
    end

    local synced = conditions.Synced
    if synced == nil or (synced.observedGeneration or obj.metadata.generation) ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for Crossplane" }
    end
    if synced.reason == "ReconcilePaused" then
      return health("Suspended", synced)
    end
    -- Ready keeps its last value through all of these, so they come first.
    for _, name in ipairs({ "Valid", "WithinPolicy", "CloudAccepted", "Synced", "SpecApplied" }) do
      if is(name, "False") and conditions[name].reason ~= "PredatesLimit" then
        return health("Degraded", conditions[name])
      end
    end
    if is("NetworkFound", "False") then
      return health("Progressing", conditions.NetworkFound)
    end
    if is("Ready", "True") and is("Retired", "True") then
      -- A set, or a box that has replaced its disk, is still in use.
      local is_off = conditions.Active ~= nil and conditions.Active.reason == "Retired"
      return health(is_off and "Suspended" or "Healthy", conditions.Retired)
    end
    return health(is("Ready", "True") and "Healthy" or "Progressing", conditions.Ready or synced)
  resource.customizations.health.aws.platform.upbound.io_Upbox: *check
  resource.customizations.health.aws.m.platform.upbound.io_UpboxSet: *check
  resource.customizations.health.aws.m.platform.upbound.io_Upbox: *check
