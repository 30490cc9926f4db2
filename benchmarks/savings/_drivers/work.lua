-- Counts the words of some made-up lines, and sorts them by frequency.
local function line(n)
  local words = {}
  for i = n, n + 11 do words[#words + 1] = "w" .. i * i % 997 end
  return table.concat(words, " ")
end

for round = 1, 30 do
  local counts, all = {}, {}
  for n = 1, 1000 do
    for word in line(n + round):gmatch("%S+") do counts[word] = (counts[word] or 0) + 1 end
  end
  for word, n in pairs(counts) do all[#all + 1] = {word = word, n = n} end
  table.sort(all, function(a, b) return a.n > b.n or a.n == b.n and a.word < b.word end)
  print(all[1].word, all[1].n)
end
