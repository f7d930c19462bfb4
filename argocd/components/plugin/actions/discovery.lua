local paused = (obj.metadata.annotations or {})["ackord/paused"] or ""
-- As in the controller, a value that cannot be read pauses.
local isPaused = not ({ [""] = true, ["false"] = true, False = true, FALSE = true })[paused]
local isKeeping = ((obj.status or {}).ackord or {}).keptDrift ~= nil
return {
  ["reconcile-now"] = { displayName = "Reconcile now", iconClass = "fa fa-fw fa-sync", disabled = isPaused },
  pause = { displayName = "Pause", iconClass = "fa fa-fw fa-pause", disabled = isPaused },
  resume = { displayName = "Resume", iconClass = "fa fa-fw fa-play", disabled = not isPaused },
  ["keep-drift"] = { displayName = "Keep changes made by hand for 4h", iconClass = "fa fa-fw fa-hourglass-start", disabled = obj.metadata.deletionTimestamp ~= nil },
  ["stop-keeping-drift"] = { displayName = "Undo changes made by hand", iconClass = "fa fa-fw fa-hourglass-end", disabled = not isKeeping },
  -- Only for a deletion under way, since at any other time the policy belongs in Git.
  retain = { displayName = "Retain in AWS", iconClass = "fa fa-fw fa-unlink", disabled = obj.metadata.deletionTimestamp == nil },
}
