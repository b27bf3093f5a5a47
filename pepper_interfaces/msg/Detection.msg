# A hand or an arm, as a pixel of the front camera's 320x240 image.
# With camera:=d435_rgbd, the image is that of a pinhole camera at the D435's color lens: fx 232, fy 308, centered.

string HAND=hand
string ARM=arm

string kind  # HAND or ARM
float64 u    # column, in pixels
float64 v    # row, in pixels
