import io

from PIL import Image

from costmodel._waits.signals.pixels import Repaints


def png(level, size=(300, 200)):
    image, out = Image.new("L", size, 100), io.BytesIO()
    image.putpixel((5, 5), level)
    image.save(out, "PNG")
    return out.getvalue()


def test_one_clearly_changed_pixel_is_a_repaint_and_a_slow_fade_adds_up_to_one():
    repaints = Repaints()
    screenshots = [png(100), png(100), png(200), png(207), png(214), png(214, (300, 201))]
    assert [repaints.count(each) for each in screenshots] == [1, 1, 2, 2, 3, 4]
