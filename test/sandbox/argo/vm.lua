-- Usage: lua vm.lua SCRIPT. Standard input is a chunk that calls its argument once for each object.
-- Prints each status and message, both followed by a zero byte.
assert(_VERSION == "Lua 5.1", "Argo CD runs Lua 5.1, and this is " .. _VERSION)

local script = assert(loadfile(arg[1]))
local withheld = { _G = true, arg = true, coroutine = true, debug = true, io = true, math = true, os = true, string = true }
debug.setmetatable("", nil)

local function assess(obj)
  local globals = { obj = obj }
  for name, value in pairs(_G) do
    if not withheld[name] then
      globals[name] = value
    end
  end
  function globals.require(name)
    assert(name == "os", name .. " is withheld")
    return { time = os.time, date = os.date }
  end
  local result = setfenv(script, globals)()
  assert(type(result.status) == "string", "the status is not a string")
  assert(type(result.message) == "string", "the message is not a string")
  io.write(result.status, "\0", result.message, "\0")
end

assert(loadfile())(assess)
