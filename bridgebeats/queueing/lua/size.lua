-- Counts a queue's entries. It is a script because entries move between the streams and the delayed set.

return size()
