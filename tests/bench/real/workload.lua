-- Calls, tables, strings, sorting, coroutines, errors and a C module. arg[1] is the number of rounds.
package.cpath = "./?.so"
local checksum = require "checksum"

local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local function words(count)
  local list = {}
  for i = 1, count do
    list[i] = string.format("%x-%d", i * 2654435761 % 65521, i % 97)
  end
  table.sort(list, function(a, b) return a < b end)
  return table.concat(list, " ")
end

local total = 0
for _ = 1, tonumber(arg[1]) do
  total = total + fibonacci(23) + #tree(12)
  local text = words(4000):gsub("%d+", string.reverse)
  local next_word = coroutine.wrap(function()
    for word in text:gmatch("%S+") do coroutine.yield(word) end
  end)
  for word in next_word do
    total = total + checksum.of(word) % 7 + (pcall(error, word) and 0 or 1)
  end
  total = total + checksum.of(text) % 7
end
print(total)
