-- Runs a resource action with the libraries that Argo CD gives it, and prints the result as JSON.
-- Standard input is a chunk that returns the script and the object.
local source, obj = assert(loadfile())()
local gsub, format, byte = string.gsub, string.format, string.byte
debug.setmetatable("", nil)

local function encode(value)
  if type(value) == "string" then
    return '"' .. gsub(value, '[%c"\\]', function(char) return format("\\u%04x", byte(char)) end) .. '"'
  end
  if type(value) ~= "table" then
    return tostring(value)
  end
  local fields = {}
  for key, field in pairs(value) do
    table.insert(fields, encode(key) .. ":" .. encode(field))
  end
  -- As in Argo CD, an empty table is a list.
  return #fields == 0 and "[]" or "{" .. table.concat(fields, ",") .. "}"
end

local globals = { obj = obj, table = table, pairs = pairs, ipairs = ipairs, tostring = tostring, type = type }
function globals.require(name)
  assert(name == "os", name .. " is withheld")
  return { time = os.time, date = os.date }
end
io.write(encode(setfenv(assert(loadstring(source)), globals)()))
