-- In one step, since entries move between the streams and the delayed set.

return size()
