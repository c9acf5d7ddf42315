-- Drives the server from Neovim, set up with the lines that docs/editors.md gives, and times its diagnostics.
-- Run it from the checkout: nvim --clean --headless -l editors/neovim/test.lua FOLDER_OF_BEHAVIORC

vim.env.PATH = vim.fn.fnamemodify(arg[1], ":p") .. ":" .. vim.env.PATH
vim.o.swapfile = false
vim.cmd("filetype on")
assert(loadstring(table.concat(vim.fn.readfile("docs/editors.md"), "\n"):match("```lua\n(.-)```")))()

local function wait(what, is_done)
  assert(vim.wait(60000, is_done, 1), "gave up waiting for " .. what)
end

local function equal(expected, actual)
  assert(vim.deep_equal(expected, actual), ("expected %s, found %s"):format(vim.inspect(expected), vim.inspect(actual)))
end

-- The version of each file that the server last sent diagnostics for.
local checked = {}
local show = vim.lsp.handlers["textDocument/publishDiagnostics"]
vim.lsp.handlers["textDocument/publishDiagnostics"] = function(problem, params, ...)
  show(problem, params, ...)
  checked[params.uri] = params.version or checked[params.uri]
end

local function settle()
  local buffer = vim.api.nvim_get_current_buf()
  wait("diagnostics", function()
    return checked[vim.uri_from_bufnr(buffer)] == vim.lsp.util.buf_versions[buffer]
  end)
end

local function open(file)
  vim.cmd.edit(vim.fn.fnameescape(file))
  settle()
end

local function set_line(number, text)
  vim.api.nvim_buf_set_lines(0, number - 1, number, true, { text })
  settle()
end

-- Puts the cursor at the start of `word`.
local function go_to(number, word)
  vim.api.nvim_win_set_cursor(0, { number, assert(vim.fn.getline(number):find(word, 1, true)) - 1 })
end

-- The text that each diagnostic of this buffer is on.
local function marked()
  return vim.tbl_map(function(own)
    return vim.api.nvim_buf_get_text(0, own.lnum, own.col, own.end_lnum, own.end_col, {})[1]
  end, vim.diagnostic.get(0))
end

local function ask(method, params)
  params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), params or {})
  return assert(vim.lsp.get_clients({ bufnr = 0 })[1]:request_sync(method, params, 60000, 0)).result
end

local function await_edit(start)
  local before = vim.b.changedtick
  start()
  wait("an edit", function()
    return vim.b.changedtick ~= before
  end)
  settle()
end

local pack = vim.fn.tempname() .. "/厨房 pack"
vim.fn.mkdir(pack, "p")
vim.fn.writefile({ "[log]", 'samples = ["day.csv"]' }, pack .. "/pack.toml")
vim.fn.writefile({ "time,actor,action,object", "1,zoë,切る,玉葱", "2,zoë,煮る,鍋", "3,zoë,wave," }, pack .. "/day.csv")
vim.fn.writefile({ '/* 🍲 */ token 切($誰) = 切る(actor: $誰);\r' }, pack .. "/a.bhv")
local rule = "/* 🥕é */ 料理($誰) : 切($誰) 煮る(actor: $誰, object: 鍋) ;"
vim.fn.writefile({ rule, "" }, pack .. "/b.bhv")
open(pack .. "/b.bhv")
equal({}, marked())
equal("1 instance in 1 of 1 session", ask("textDocument/codeLens")[1].command.title)

-- Diagnostics are on the right characters, and their quick fix is too.
set_line(2, "/* 🥕🥕 */ 手 : wavr(actor: zoë) ;")
equal({ "wavr" }, marked())
go_to(2, "wavr")
await_edit(function()
  vim.lsp.buf.code_action({ apply = true })
end)
equal({ "/* 🥕🥕 */ 手 : wave(actor: zoë) ;", {} }, { vim.fn.getline(2), marked() })

-- Completion takes a value from the samples, in a rule that is half written.
set_line(2, "/* 🥕 */ 手 : 切る(object: 玉 ")
vim.api.nvim_win_set_cursor(0, { 2, #vim.fn.getline(2) - 1 })
local offers = ask("textDocument/completion").items
equal({ "玉葱" }, vim.tbl_map(function(offer)
  return offer.label
end, offers))
vim.lsp.util.apply_text_edits({ offers[1].textEdit }, vim.api.nvim_get_current_buf(), "utf-16")
equal("/* 🥕 */ 手 : 切る(object: 玉葱 ", vim.fn.getline(2))

-- Renaming reaches a file that is not open, and leaves the token's own parameter alone.
set_line(2, "")
for _, names in ipairs({ { "切(", "刻む" }, { "$誰", "cook" } }) do
  go_to(1, names[1])
  await_edit(function()
    vim.lsp.buf.rename(names[2])
  end)
end
equal("/* 🥕é */ 料理($cook) : 刻む($cook) 煮る(actor: $cook, object: 鍋) ;", vim.fn.getline(1))
equal({ "/* 🍲 */ token 刻む($誰) = 切る(actor: $誰);" }, vim.fn.getbufline(vim.fn.bufnr(pack .. "/a.bhv"), 1, "$"))

-- Bytes that are not UTF-8 do not stop it.
set_line(2, "t : \xff\xed\xa0\x80 ;")
equal(1, #vim.diagnostic.get(0))
vim.cmd("silent %bwipeout!")

local function time(name, file)
  open(file)
  local last, times = vim.fn.line("$"), {}
  local line = vim.fn.getline(last)
  for edit = 1, 21 do
    local start = vim.uv.hrtime()
    -- One edit in three leaves a rule half written.
    set_line(last, line .. (edit % 3 == 0 and " half : " or " // " .. edit))
    times[edit] = (vim.uv.hrtime() - start) / 1e6
  end
  table.sort(times)
  io.write(("%s: from an edit to its diagnostics, median %.0f ms, worst %.0f ms\n"):format(name, times[11], times[21]))
  vim.cmd("silent %bwipeout!")
end

-- Neovim would otherwise wait 150 ms before it sends an edit.
vim.lsp.config("behaviorc", { flags = { debounce_text_changes = 0 } })
vim.lsp.get_clients()[1]:stop()
wait("the server to stop", function()
  return #vim.lsp.get_clients() == 0
end)
time("the restaurant pack", "grammars/restaurant/waitress.bhv")
local many = {}
for number = 1, 1000 do
  local form = "t%d($w) within 1m : a%d(actor: $w, object: $o) (b%d(object: $o) | c(actor: $w))+ d(actor: $w) ;"
  many[number] = form:format(number, number, number % 50)
end
vim.fn.mkdir(pack .. "/many")
vim.fn.writefile(many, pack .. "/many/a.bhv")
time("1,000 rules", pack .. "/many/a.bhv")
